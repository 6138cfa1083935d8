<!-- SPDX-License-Identifier: GPL-2.0-only -->
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans
                           http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core
                           http://activemq.apache.org/schema/core/activemq-core.xsd">
  <bean class="org.springframework.beans.factory.config.PropertyPlaceholderConfigurer"/>
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="demo" useJmx="false"
          dataDirectory="${activemq.data}">
    <transportConnectors>
      <!-- Port 0 takes any that is free. -->
      <transportConnector name="stomp" uri="stomp+nio://127.0.0.1:0"/>
    </transportConnectors>
  </broker>
</beans>
